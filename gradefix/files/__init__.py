"""Files in and out.

Reading goes one way. ``formats`` turns a file into sheets of text, ``table`` finds each sheet's header,
``columns`` and ``layouts`` decide which cells hold what, ``entries`` lists them one to a row, and ``cells``
makes numbers of them. ``reader`` runs those steps for ``grades``, ``votes`` and ``answers``.
"""
