"""Whether subgroups differ in their sampling, attributes, survival and drivers."""
