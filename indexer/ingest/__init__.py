"""Pictures and labels coming in: folders, uploads, label files and trained models."""
