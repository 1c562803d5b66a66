"""The steps, in one module for each subject. A step is known by its module and its class."""
