"""Injects faults into assembled code, and reports which of them go unnoticed."""
