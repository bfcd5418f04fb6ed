"""What a party keeps on disk: its journal and its approver's books."""
