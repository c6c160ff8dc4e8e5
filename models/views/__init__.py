"""Every read query. A view lives in the module or package named by the first word of its name."""
