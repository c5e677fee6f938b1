"""Builds what a direct test hands to one unit, in place of a whole run."""
