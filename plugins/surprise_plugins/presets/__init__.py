"""What `surprise-live train` can make, besides the bundled kind of model."""
