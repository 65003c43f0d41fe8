"""Add evaluations."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "evaluations",
        sa.Column("id", sa.LargeBinary, primary_key=True),
        sa.Column("status", sa.LargeBinary, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("touched", sa.Double, nullable=False),
        sa.Column("report", sa.LargeBinary, nullable=False),
    )
