"""The template language of inja 3.4, which looks like Jinja2 but gives other results."""
