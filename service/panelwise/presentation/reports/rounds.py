"""A study's rounds: what each asked and amended, who answered, and what feedback changed."""

from collections.abc import Iterator, Mapping, Sequence

from panelwise.presentation.reports.content import MISSING, Block, Facts, Table
from panelwise.presentation.reports.fieldwork import Fieldwork, RoundView
from panelwise.presentation.reports.words import counted, day, listed, percent

_DESIGNS = {
    "adaptive": "an adaptive design",
    "efficient": "a D-efficient design",
    "orthogonal": "an orthogonal or balanced design",
}


def round_name(round: RoundView) -> str:
    pilot = round.began and round.pilots == round.began
    return f"Round {round.number}" + (" (feedback)" if round.feedback else " (pilot)" * bool(pilot))


def round_sentences(fieldwork: Fieldwork) -> Iterator[str]:
    rounds, analysed = fieldwork.rounds, fieldwork.analysed
    yield f"The study ran in {len(rounds)} rounds."
    for round in rounds:
        yield from _told(round)
    used = listed([str(number) for number in analysed])
    yield f"The analysis used answers from round{'s' * (len(analysed) > 1)} {used}."
    if any(round.changes for round in rounds):
        yield (
            "An answer from before an amendment was used only if its scenario was still a valid "
            "and complete case."
        )
    if any(round.feedback and round.number in analysed for round in rounds):
        yield (
            "An answer given after feedback replaced the same expert's earlier one. Such answers "
            "are not independent between experts, though the analysis takes them to be, so "
            "agreement may be overstated and the intervals too narrow."
        )


def _told(round: RoundView) -> Iterator[str]:
    name = round_name(round)
    if round.changes:
        changes = counted(len(round.changes), "change")
        yield f"Before round {round.number} the study was amended ({changes})."
    if not round.method:
        yield f"{name} had {counted(round.answers, 'answer')} imported from a file."
        return
    each = counted(round.scenarios, "scenario")
    if round.feedback:
        yield (
            f"{name} showed each expert up to {each} of their own that had split the panel, with "
            "their earlier answer and the panel's shares, and asked again."
        )
        if round.estimated:
            yield (
                f"For {counted(round.estimated, 'scenario')} that fewer than five experts had "
                "answered, those shares were a model's estimate."
            )
    else:
        design = _DESIGNS.get(round.method, "a design made with other software")
        if round.learnt_from:
            design += f" that started from {counted(round.learnt_from, 'earlier answer')}"
        yield f"{name} offered each expert {each}, from {design}."
    if round.invited:
        yield (
            f"Of {counted(round.invited, 'expert')} invited, {round.began} answered "
            f"({percent(round.began / round.invited)}) and {round.finished} finished."
        )
    if 0 < round.pilots < round.began:
        yield f"These figures include {counted(round.pilots, 'pilot expert')}."
    if round.declined:
        yield f"{counted(round.declined, 'expert')} declined in this round."
    if round.reworded:
        yield "Its wording was corrected while it ran."


def flow_table(
    rounds: Sequence[RoundView], analysed: Mapping[int, tuple[int, int]] | None = None
) -> Table:
    columns = ["Round", "Answered from", "Invited", "Declined", "Began", "Finished", "Answers"]
    rows = [
        [
            round_name(r),
            _period(r),
            *map("{:,}".format, (r.invited, r.declined, r.began, r.finished, r.answers)),
        ]
        for r in rounds
    ]
    note = (
        "Invited are those who could take part in the round, and had not declined before it. Pilot "
        "experts count where they took part. Someone may decline after answering."
    )
    if analysed is None:
        return Table("From invited to finished", columns, rows, range(2, 7), note)
    for row, round in zip(rows, rounds, strict=True):
        row += map("{:,}".format, analysed.get(round.number, (0, 0)))
    note += (
        " An answer was not analysed if its round or its expert was left out, if an amendment "
        "outdated it, or if an answer after feedback replaced it."
    )
    columns += ["Experts analysed", "Answers analysed"]
    return Table("From invited to analysed", columns, rows, range(2, 9), note)


def _period(round: RoundView) -> str:
    days = dict.fromkeys(day(when) for when in (round.first_answer, round.last_answer) if when)
    return " to ".join(days) or MISSING


def movement_tables(rounds: Sequence[RoundView]) -> Iterator[Table]:
    for round in rounds:
        if not (found := round.movement):
            continue
        towards = f"{found.towards_panel} of them to an answer that more of the panel gave"
        rows = [("Answers changed", f"{found.changed} of {found.answers}", towards)]
        if found.scenarios:
            shared = f"{counted(found.scenarios, 'scenario')} that five or more experts answered"
            agreement = f"{percent(found.agreement_before)} → {percent(found.agreement_after)}"
            split = f"{found.split_before} → {found.split_after}"
            rows += [
                (
                    "Agreement",
                    agreement,
                    f"How often two experts gave the same answer, on {shared}",
                ),
                ("Split scenarios", split, "Those of them on which at most 70% are of one mind"),
            ]
        note = (
            "These scenarios were chosen because they split the panel, so asking again raises "
            "agreement a little even without feedback. Whoever did not answer again keeps their "
            "earlier answer."
        )
        yield Table.of_statistics(f"How agreement moved in round {round.number}", *rows, note=note)


def round_blocks(fieldwork: Fieldwork) -> list[Block]:
    if not (rounds := fieldwork.rounds):
        return []
    amended = [(f"Before round {r.number}", " ".join(r.changes)) for r in rounds if r.changes]
    amendments = [Facts(amended)] if amended else []
    return [flow_table(rounds, fieldwork.analysed), *amendments, *movement_tables(rounds)]
