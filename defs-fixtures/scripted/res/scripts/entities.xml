<root>
	<ClientServerEntities>
		<Player/>
		<Rock/>
	</ClientServerEntities>
</root>
