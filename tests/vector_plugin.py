"""The functions and models that the GenC vectors call, as a plugin."""

import genc_studio


def integer(value):
    if type(value) is not int:
        raise genc_studio.Failure("INVALID_ARGUMENT", "not an integer")
    return value


@genc_studio.function("/test/increment")
def increment(value):
    return integer(value) + 1


@genc_studio.function("/test/less_than_five")
def less_than_five(value):
    return integer(value) < 5


@genc_studio.model("/test/unavailable_model")
def unavailable(_prompt):
    raise genc_studio.Failure("UNAVAILABLE", "down")


@genc_studio.model("/test/config_model")
def echo(prompt, config):
    return [config, prompt]
