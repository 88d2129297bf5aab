"""Images, labels and tables as labs save them."""
