<root>
	<!-- All that a client is told of an object until it asks for more. -->
	<HEADER> FIXED_DICT
		<Properties>
			<id> <Type> UINT16 </Type> </id>
			<name> <Type> UNICODE_STRING </Type> </name>
			<icon> <Type> UNICODE_STRING </Type> </icon>
			<!-- A bit for each operation that this client may try on it now. -->
			<operations> <Type> UINT8 </Type> </operations>
		</Properties>
	</HEADER>

	<DETAIL> FIXED_DICT
		<Properties>
			<description> <Type> UNICODE_STRING </Type> </description>
			<damage> <Type> UINT8 </Type> </damage>
			<!-- The ids of what can be seen in it. -->
			<contents> <Type> ARRAY <of> UINT16 </of> </Type> </contents>
		</Properties>
	</DETAIL>

	<SCORE> FIXED_DICT
		<Properties>
			<name> <Type> UNICODE_STRING </Type> </name>
			<wins> <Type> UINT32 </Type> </wins>
		</Properties>
	</SCORE>
</root>
