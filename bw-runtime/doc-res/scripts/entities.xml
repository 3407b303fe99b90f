<root>
	<!-- The small game that the examples in this crate's rustdoc play. -->
	<ClientServerEntities>
		<Avatar/>
		<Monster/>
	</ClientServerEntities>
</root>
