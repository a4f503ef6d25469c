"""From folders, archives and packed shards to a cached corpus that is split by song."""
