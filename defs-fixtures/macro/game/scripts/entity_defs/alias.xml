<root>
	<ITEM> FIXED_DICT
		<Properties>
			<kind> <Type> UINT16 </Type> </kind>
			<count> <Type> UINT8 <Default> 1 </Default> </Type> </count>
		</Properties>
	</ITEM>
	<LOOT> FIXED_DICT <AllowNone> true </AllowNone>
		<Properties>
			<best> <Type> ITEM </Type> </best>
			<gold> <Type> UINT32 </Type> </gold>
		</Properties>
	</LOOT>
	<CELL> FIXED_DICT <implementedBy> Grid.converter </implementedBy>
		<Properties>
			<x> <Type> INT16 </Type> </x>
			<y> <Type> INT16 </Type> </y>
		</Properties>
	</CELL>
	<COLOUR> USER_TYPE <implementedBy> Colour.converter </implementedBy> </COLOUR>
</root>
