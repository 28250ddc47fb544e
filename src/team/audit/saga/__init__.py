"""The saga plugin's stores: how each is read, and the rules that hold between them."""
