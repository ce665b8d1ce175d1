"""Work with other tools: designs and answers made elsewhere, and surveys asked elsewhere."""
