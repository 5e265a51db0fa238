"""The kinds of option that several commands share."""

from typing import Annotated

from cyclopts import Parameter

MANY = Parameter(consume_multiple=True, negative="", show_default=False)
Switch = Annotated[bool, Parameter(negative="")]
Numbers = Annotated[tuple[float, ...], Parameter(consume_multiple=True, negative="")]
OptionalNumbers = Annotated[Numbers, Parameter(show_default=False)]
Json = Annotated[Switch, Parameter(help="Print one JSON object instead of a table.")]
Force = Annotated[
    Switch, Parameter(help="Let an output replace a file that twostate did not write.")
]
SchemeOption = Annotated[
    str | None,
    Parameter(help="A kinetic scheme: a .scheme file, or its text, such as 'U <-> I <-> F'."),
]
"""Pass it on as it is: whatever takes a scheme takes this string."""
Words = Annotated[tuple[str, ...], MANY]
Values = Annotated[
    Words, Parameter(help="The values of the scheme's parameters, as NAME=VALUE ...")
]
