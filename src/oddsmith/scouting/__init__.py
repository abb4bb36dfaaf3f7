"""Finds how large and how small a model's outcomes can be, which every sound interval needs.

Scouting trials have their own fixed seed and never count toward an estimate.
"""
