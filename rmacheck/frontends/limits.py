"""Reasons for skipping that are the same in several languages."""

OPENACC = (
    "OpenACC directives are not followed, so the code of this file was analysed as if it ran on the host; "
    "make sure that its device work and copies are over before RMA calls use their memory"
)
# A large project has many such files, so a report lists only the first, with their number.
TOO_FAR = (
    "code here is so far above any RMA call that, in so large a project, it is run only where a nearer program gets "
    "to it; `rmacheck trace` checks a run of it"
)
