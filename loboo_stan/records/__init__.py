"""Every reported number, as frozen records whose fields are the keys of results.json."""
