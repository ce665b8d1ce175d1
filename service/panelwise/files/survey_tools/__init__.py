"""Read the exports of other survey tools."""
