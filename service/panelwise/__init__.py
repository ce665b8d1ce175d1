"""Panelwise: decision support from experts' judgement."""
