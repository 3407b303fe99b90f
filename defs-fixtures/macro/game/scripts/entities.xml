<root>
	<ClientServerEntities>
		<Hero/>
		<Chest/>
	</ClientServerEntities>
</root>
