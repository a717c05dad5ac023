"""Backup schedules for production: what each costs, and which is the cheapest that meets the objectives."""
