"""What a report, a suite or a trend says: its sentences, each made once, and the blocks that hold them.

`verdict` and `advice` word the decision, `selection` picks what is shown, and `views` arranges saved results as
`blocks`, which the renderers turn into a format.
"""
