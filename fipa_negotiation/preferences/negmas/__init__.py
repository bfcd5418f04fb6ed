"""NegMAS negotiators as strategies. NegMAS is AGPL, so only `catalog` may be imported before a user names one."""
