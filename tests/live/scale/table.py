"""Prints a Markdown table as its rows are measured, so that an interrupted run keeps what it has."""


def print_last_row(columns: list[str], rows: list[list[str]]) -> None:
    head = [columns, ["---"] * len(columns)] if len(rows) == 1 else []
    for row in *head, rows[-1]:
        print(f"| {' | '.join(row)} |", flush=True)
