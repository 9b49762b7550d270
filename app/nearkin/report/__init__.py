"""Figures and templates, shared by the web page and `nearkin report`."""
