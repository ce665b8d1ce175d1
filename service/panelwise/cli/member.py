"""Give a user a role in one study, take it away, or list a study's team."""

import argparse

from panelwise.cli.common.installation import transaction
from panelwise.cli.common.printing import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="give a user a role, in place of any other in the study")
    remove = actions.add_parser("remove", help="take a user off the team")
    for action in (add, remove, actions.add_parser("list", help="list the team")):
        action.add_argument("study", help="the study's id")
    for action in (add, remove):
        action.add_argument("name", help="the user's name")
    add.add_argument("--role", choices=["lead", "analyst", "site_lead", "clinician"], required=True)
    add.add_argument("--group", help="a site lead's centre, or a clinician's group")


def run(args: argparse.Namespace) -> None:
    from panelwise.core.schemas import validated
    from panelwise.features.accounts import members
    from panelwise.features.accounts.schemas import NewMember
    from panelwise.features.studies.service import get_study

    with transaction() as session:
        study = get_study(session, args.study, lock=True).id
        if args.action == "add":
            new = validated(NewMember, {"user": args.name, "role": args.role, "group": args.group})
            members.set_member(session, study, new, by=None)
        elif args.action == "remove":
            members.remove_member(session, study, args.name, by=None)
        team = members.list_members(session, study).items
    print_table(["name", "role", "centre"], [[m.username, m.role, m.group or ""] for m in team])
