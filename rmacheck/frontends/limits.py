"""Reasons for skipping that are the same in several languages."""

OPENACC = (
    "OpenACC directives are not followed, so the code of this file was analysed as if it ran on the host; "
    "make sure that its device work and copies are over before RMA calls use their memory"
)
