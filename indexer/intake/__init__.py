"""The ways in: folders, uploads, label files, backups and trained models."""
