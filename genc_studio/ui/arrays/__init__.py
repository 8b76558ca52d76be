"""The grid and the plots of the Array and Vectors views."""
