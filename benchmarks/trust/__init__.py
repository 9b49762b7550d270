"""The promises of default settings, measured on saved models with rows that they have not seen."""
