"""Notifications for people who run no Alertmanager: what they say, and getting them delivered."""
