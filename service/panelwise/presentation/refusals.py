"""Refusals on a page that the server renders."""

from panelwise_design.doors import for_page, without_fields


def refusal(error: str) -> str:
    lines = for_page(without_fields(error)).splitlines()
    return "\n".join(line[:1].upper() + line[1:] for line in lines)
