"""Sugeno rules in the original units, and their text form."""

from typing import Self

import numpy as np
from attrs import evolve, frozen

from coterie.arrays import Floats
from coterie.preprocessing import ColumnScaling
from coterie_subtractive.fuzzy.rules import Premises


@frozen(eq=False)
class RuleTable:
    """Rules with one linear equation per output. Print them with ``str`` or ``f"{rules:.8g}"``.

    Attributes
    ----------
    inputs, outputs : list of str
    centers, sigmas : matrices of shape (n_rules, n_inputs)
        The Gaussian memberships. A constant input has sigma 0, and is ignored.
    slopes : array of shape (n_rules + 1, n_inputs, n_outputs)
        The last entry belongs to the ELSE rule.
    intercepts : matrix of shape (n_rules + 1, n_outputs)
    log_fallback : float
        The logarithm of the ELSE rule's firing strength.
    """

    inputs: list[str]
    outputs: list[str]
    centers: Floats
    sigmas: Floats
    slopes: Floats
    intercepts: Floats
    log_fallback: float

    @classmethod
    def from_premises(
        cls,
        premises: Premises,
        trend: Floats,
        corrections: Floats,
        inputs: list[str],
        outputs: list[str],
    ) -> Self:
        """Expand `trend` and each rule's `corrections` into slopes and intercepts."""
        centers, sigmas = premises.centers, premises.sigmas
        rule_terms = corrections.reshape(len(centers), *trend.shape)
        coefficients = np.tile(trend, (len(centers) + 1, 1, 1))
        slopes = rule_terms[:, :-1] / sigmas[:, :, None]
        coefficients[:-1, :-1] += slopes
        coefficients[:-1, -1] += rule_terms[:, -1] - np.einsum("rd,rdo->ro", centers, slopes)
        slopes, intercepts = coefficients[:, :-1], coefficients[:, -1]
        return cls(inputs, outputs, centers, sigmas, slopes, intercepts, premises.log_fallback)

    def to_original_units(self, inputs: ColumnScaling, outputs: ColumnScaling) -> Self:
        """Return the same rules with the scalings of the `inputs` and `outputs` inverted."""
        slopes = self.slopes * outputs.scale / np.where(inputs.scale, inputs.scale, np.inf)[:, None]
        return evolve(
            self,
            centers=inputs.inverse_transform(self.centers),
            sigmas=self.sigmas * inputs.scale,
            slopes=slopes,
            intercepts=outputs.offset + self.intercepts * outputs.scale - inputs.offset @ slopes,
        )

    def __len__(self) -> int:
        return len(self.centers)

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        spec = spec or ".4g"
        rules = [
            f"IF {self._format_premise(rule, spec)}\n  THEN {self._format_consequent(rule, spec)}"
            for rule in range(len(self))
        ]
        return "\n".join([*rules, f"ELSE {self._format_consequent(len(self), spec)}"])

    def _format_premise(self, rule: int, spec: str) -> str:
        memberships = zip(self.inputs, self.centers[rule], self.sigmas[rule], strict=True)
        clauses = [f"{name} is {c:{spec}} ± {s:{spec}}" for name, c, s in memberships if s]
        return " AND ".join(clauses) or "anything"

    def _format_consequent(self, rule: int, spec: str) -> str:
        equations = []
        for index, output in enumerate(self.outputs):
            terms = [
                f" {'-' if slope < 0 else '+'} {abs(slope):{spec}} * {name}"
                for name, slope in zip(self.inputs, self.slopes[rule, :, index], strict=True)
                if slope
            ]
            intercept = self.intercepts[rule, index]
            equations.append(f"{output} = {intercept:{spec}}{''.join(terms)}")
        return " AND ".join(equations)
