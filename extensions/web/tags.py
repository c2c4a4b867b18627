"""The `leastwise` template library."""

from django import template

register = template.Library()
