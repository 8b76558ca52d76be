"""The pane that shows the selected node in full."""
