"""Create, list and revoke API keys in the database that PANELWISE_DATABASE_URL names."""

import argparse

from panelwise.cli.common.installation import transaction
from panelwise.cli.common.printing import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    create = actions.add_parser("create", help="print a new key, alone on standard output")
    create.add_argument("--scope", choices=["admin", "assess"], required=True)
    create.add_argument("--study", help="limit the key to this study")
    create.add_argument("--group", help="the centre or specialty that it assesses for by default")
    create.add_argument("--name", default="", help="what the key is for")
    actions.add_parser("list", help="list the keys")
    actions.add_parser("revoke", help="revoke a key").add_argument("id", help="as listed")


def run(args: argparse.Namespace) -> None:
    from panelwise.core.schemas import validated
    from panelwise.features.accounts import keys
    from panelwise.features.accounts.schemas import NewKey

    if args.action == "create":
        new = validated(NewKey, {key: getattr(args, key) for key in NewKey.model_fields})
        with transaction(create=True) as session:
            created = keys.create_key(session, new)
        print(created.key)
    elif args.action == "revoke":
        with transaction() as session:
            keys.revoke_key(session, args.id)
    else:
        with transaction() as session:
            listed = keys.list_keys(session).items
        print_table(
            ["id", "name", "scope", "study", "group", "last used (UTC)", "state"],
            [
                [
                    *(key.id, key.name, key.scope, key.study or "", key.group or ""),
                    f"{key.last_used_at:%Y-%m-%d %H:%M}" if key.last_used_at else "",
                    "revoked" if key.revoked_at else "active",
                ]
                for key in listed
            ],
        )
