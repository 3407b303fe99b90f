"""The converter of CELL. It has no addToStream, so the dict travels by its fields."""


class Converter(object):
    def getDictFromObj(self, cell):
        return {"x": cell[0], "y": cell[1]}

    def createObjFromDict(self, fields):
        return (fields["x"], fields["y"])

    def isSameType(self, cell):
        return isinstance(cell, tuple)


converter = Converter()
