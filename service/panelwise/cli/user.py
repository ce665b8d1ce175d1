"""Add a user, or reset a password. Both print a link with which to set the password."""

import argparse

from panelwise.cli.common.installation import transaction


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="add a user")
    add.add_argument(
        "--role",
        choices=["admin", "researcher", "member", "clinician"],
        help="default: member, or clinician while there is no member or researcher",
    )
    add.add_argument("--email", help="where their password links are mailed")
    reset = actions.add_parser("reset", help="end a user's password and sessions")
    for action in (add, reset):
        action.add_argument("name")
        action.add_argument(
            "--url", help="the server's address (default: PANELWISE_PUBLIC_URL, or port 8000 here)"
        )


def run(args: argparse.Namespace) -> None:
    from panelwise.core.errors import NotFoundError
    from panelwise.core.schemas import validated
    from panelwise.core.settings import load_settings
    from panelwise.features.accounts import password_mail, users
    from panelwise.features.accounts.schemas import NewUser

    settings = load_settings()
    url = (args.url or settings.public_url or "http://127.0.0.1:8000").rstrip("/")
    given = {key: getattr(args, key) for key in ("role", "email") if key in args}
    named = validated(NewUser, {"username": args.name} | given)
    with transaction(create=args.action == "add") as session:
        if args.action == "add":
            invitation = users.invite(session, users.add_user(session, named), url)
        elif user := users.find_user(session, named.username):
            invitation = users.reset_password(session, user, url)
        else:
            raise NotFoundError(f"there is no user '{args.name}'.")
        password_mail.mailed(session, settings, invitation)
    print(invitation.link)
