"""Pictures of results. Each function draws on an axes, and returns a caption."""
