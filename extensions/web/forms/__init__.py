"""Forms read what people type. The actions decide whether it is acceptable."""
