"""What all tables share: the names of constraints, and the types of columns."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    BigInteger,
    DateTime,
    Double,
    Enum,
    ForeignKey,
    MetaData,
    Text,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, TSTZMULTIRANGE, Range
from sqlalchemy.orm import DeclarativeBase, mapped_column

from seasift.schemas.states import FileState, Hold, Queue, Verdict

Id = Annotated[int, mapped_column(primary_key=True)]
Big = Annotated[int, mapped_column(BigInteger)]
Count = Annotated[int, mapped_column(server_default="0")]
Flags = Annotated[list[str], mapped_column(server_default="{}")]
Switch = Annotated[bool, mapped_column(server_default="false")]
Now = Annotated[datetime, mapped_column(server_default=func.now())]


def _enum(values: type[StrEnum], name: str) -> Enum:
    return Enum(values, name=name, values_callable=lambda members: [member.value for member in members])


def part_of(target: str) -> ForeignKey:
    return ForeignKey(target, ondelete="CASCADE")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_by_%(column_0_name)s",
            "ck": "%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        list[int]: ARRAY(BigInteger),
        list[float]: ARRAY(Double),
        dict[str, Any]: JSONB,
        dict[str, float]: JSONB,
        list[Range[datetime]]: TSTZMULTIRANGE,
        Hold: _enum(Hold, "hold"),
        FileState: _enum(FileState, "file_state"),
        Verdict: _enum(Verdict, "verdict"),
        Queue: _enum(Queue, "queue"),
    }
