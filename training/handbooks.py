def read_handbooks():
    return []
