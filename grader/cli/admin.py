"""`foldlab admin`"""

import argparse
from pathlib import Path

from sqlalchemy import exists, select

from grader.cli.options import add_data_arguments
from grader.server import accounts
from grader.server.storage.backup import back_up, restore
from grader.server.storage.database import Database
from grader.server.storage.models import LEARNER, STAFF, Account, Token

_TASKS = {
    "add-staff": "let someone use the dashboard, and print their token",
    "list-staff": "list who may use the dashboard",
    "token": "replace someone's token, and print the new one",
    "revoke": "end someone's token and sessions; their work stays",
    "backup": "copy all the data to one file, while the server runs",
    "restore": "fill a new data folder from a backup",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(dest="task", required=True, metavar="TASK")
    for name, summary in _TASKS.items():
        task = tasks.add_parser(name, help=summary, description=summary)
        if name in ("backup", "restore"):
            task.add_argument("file", type=Path, metavar="FILE.zip")
        elif name != "list-staff":
            task.add_argument("name", type=str.strip, metavar="NAME")
        if name in ("token", "revoke"):
            task.add_argument("--staff", action="store_true", help="NAME is staff, not a learner")
        add_data_arguments(task)


def run(args: argparse.Namespace) -> int:
    if args.task == "restore":
        with Database(args.data, args.database) as database:
            restore(database, args.file)
        print(f"Restored {args.file} to {args.data}")
        return 0
    with Database.open(args.data, args.database, create=args.task == "add-staff") as database:
        if args.task == "backup":
            back_up(database, args.file)
            print(f"Wrote {args.file}")
        else:
            print(_manage_accounts(database, args))
    return 0


def _manage_accounts(database: Database, args: argparse.Namespace) -> str:
    with database.writing() as session:
        if args.task == "add-staff":
            return accounts.add_staff(session, args.name)
        if args.task == "list-staff":
            staff = select(Account.login, exists().where(Token.account_id == Account.id))
            rows = session.execute(staff.where(Account.role == STAFF).order_by(Account.login))
            return "\n".join(login if active else f"{login} (revoked)" for login, active in rows)
        account = accounts.find(session, STAFF if args.staff else LEARNER, args.name)
        if args.task == "token":
            return accounts.replace_token(session, account)
        accounts.revoke(session, account)
        return f"Revoked the token of {args.name}"
