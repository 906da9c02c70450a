"""Estimate arms that the worksheet does not have, on a study's data."""

from msgspec import Struct

from worksheet.api.arm_data import ArmData
from worksheet.api.study import Study
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.records import replace
from worksheet.schema.arm import Arm
from worksheet.schema.offer import Offer


class Bench(Struct, frozen=True):
    """A study, and offers besides its worksheet's own that a new arm may name."""

    study: Study
    offers: dict[str, Offer] = {}

    def with_arm(self, name: str, arm: Arm) -> Study:
        """The study with this arm added or replaced. Its `runs` must be those of one of the worksheet's."""
        sheet, found = self.study.sheet, self.study.found
        stated = sheet.stated
        host = next(data for own, data in found.arms.items() if stated.arms[own].runs == arm.runs)
        spelt = {system.casefold(): system for system in host.dataset.table.systems}
        systems = tuple(spelt[system.casefold()] for system in arm.system or spelt)
        data = ArmData.of(name, arm, stated.workflow.delivers, host.dataset, systems)
        return replace(
            self.study,
            sheet=sheet.with_sections(arms=stated.arms | {name: arm}, offers=stated.offers | self.offers),
            found=replace(found, arms=found.arms | {name: data}),
            measurements={},  # hundreds of them would not fit in memory
        )

    def estimate(self, name: str, arm: Arm) -> EstimatedArm:
        """The figures that the worksheet would give this arm."""
        return self.with_arm(name, arm).estimate(name)
