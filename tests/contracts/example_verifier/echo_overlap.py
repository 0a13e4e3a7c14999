import re

from echo_exam import Claim, Context, Verdict


class Overlap:
    name = "overlap"

    async def verify(self, claim: Claim, context: Context) -> Verdict:
        words = re.findall(r"\w+", claim.answer.lower())
        seen = re.findall(r"\w+", " ".join(one.text for one in claim.extracts).lower())
        share = sum(word in seen for word in words) / max(len(words), 1)
        return Verdict(accepted=share >= 0.8, score=share, reason=f"{share:.0%} of it was found.")
