"""The report's figures and templates, shared by the web page and `nearkin report`."""
