"""The rules on what a call is given: values, datatypes and memory."""
